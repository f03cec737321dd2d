import { useEffect, useState, type ComponentType, type ReactNode } from 'react';
import { buttonStyle } from './button-style';
import { NotLoaded } from './not-loaded';

/**
 * Wraps a dialog so that its code is downloaded when it first opens. A failed download is retried the next
 * time that the dialog opens.
 */
export function lazyDialog<Props extends { onClose(): void }>(
  load: () => Promise<ComponentType<Props>>,
): ComponentType<Props> {
  let loaded: { Dialog: ComponentType<Props> } | null = null;
  return function LazyDialog(props: Props): ReactNode {
    const [state, setState] = useState<typeof loaded | 'failed'>(loaded);
    useEffect(() => {
      load().then(
        (Dialog) => setState((loaded ??= { Dialog })),
        () => setState('failed'),
      );
    }, []);
    if (state !== 'failed') return state && <state.Dialog {...props} />;
    return (
      <dialog
        ref={(dialog) => dialog?.showModal()}
        onClose={props.onClose}
        aria-label="Not loaded"
        className="mx-auto mt-[8vh] floating pb-4 text-center backdrop:bg-scrim"
      >
        <NotLoaded />
        <button type="button" autoFocus className={buttonStyle()} onClick={props.onClose}>
          Close
        </button>
      </dialog>
    );
  };
}
