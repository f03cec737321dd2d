import {
  createContext,
  useContext,
  useState,
  type Dispatch,
  type ReactNode,
  type SetStateAction,
} from 'react';

/** `at` is the time under the pointer. During a drag, `dragFrom` is the time at which the drag began. */
export type Cursor = { at: number; dragFrom: number | null } | null;

const CursorContext = createContext<[Cursor, Dispatch<SetStateAction<Cursor>>]>([
  null,
  () => undefined,
]);

/** Makes all the charts inside this component show their cursor at the same time value. */
export function SharedCursor({ children }: { children: ReactNode }): ReactNode {
  return <CursorContext value={useState<Cursor>(null)}>{children}</CursorContext>;
}

export function useCursor(): [Cursor, Dispatch<SetStateAction<Cursor>>] {
  return useContext(CursorContext);
}
