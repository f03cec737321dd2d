import { useEffect } from 'react';

/**
 * Ignores the second click of a double click if it would submit twice, or if it lands on a different control,
 * such as a button in the dialog that the first click opened.
 */
export function useDoubleClickGuard(): void {
  useEffect(() => {
    let pressed: Element | null = null;
    const onClick = (event: MouseEvent): void => {
      const control =
        event.target instanceof Element ? event.target.closest('a, button, summary') : null;
      if (event.detail <= 1) pressed = control;
      else if (pressed && (control !== pressed || control.matches('[type=submit], [data-once]'))) {
        event.preventDefault();
        event.stopPropagation();
      }
    };
    addEventListener('click', onClick, { capture: true });
    return () => removeEventListener('click', onClick, { capture: true });
  }, []);
}
