import type { ReactNode } from 'react';

/** Shows a validation error below a form field. The field should refer to `id` in its `aria-describedby`. */
export function FieldError({ id, children }: { id?: string; children: ReactNode }): ReactNode {
  return (
    children && (
      <p id={id} role="alert" className="mt-1 text-sm font-normal wrap-anywhere text-critical">
        {children}
      </p>
    )
  );
}
