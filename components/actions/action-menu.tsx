import { Ellipsis } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import { buttonStyle } from '@/components/ui/button-style';
import type { Controls } from '@/lib/features/actions/controls';
import { VERBS } from './action-button';
import { listHoldActions, useStartAction } from './intent';

export function ActionMenu({ controls }: { controls: Controls }): ReactNode {
  const act = useStartAction();
  const { noun, target, actions } = controls;
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger
        aria-label={`Actions for ${noun} ${target.name}`}
        className={buttonStyle('quiet', '-my-1.5')}
      >
        <Ellipsis aria-hidden />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="end"
          sideOffset={4}
          collisionPadding={16}
          className="z-30 max-w-[min(26rem,100vw-2rem)] floating p-1"
        >
          {(['reconcile', ...listHoldActions(controls)] as const).map((verb) => {
            const { label, icon: Icon } = VERBS[verb];
            const { command, refusal } = actions[verb];
            return (
              <DropdownMenu.Item
                key={verb}
                disabled={refusal !== null}
                onSelect={() => act({ verb, controls })}
                className="flex cursor-pointer gap-2.5 rounded-lg px-2.5 py-2 text-sm outline-none data-disabled:cursor-not-allowed data-disabled:text-faint data-highlighted:bg-sunken"
              >
                <Icon aria-hidden className="mt-0.5 size-3.5 shrink-0 text-faint" />
                <span>
                  <span className="block font-medium">{label}</span>
                  <span className="block text-xs wrap-anywhere text-faint">
                    {refusal ?? <code>{command}</code>}
                  </span>
                </span>
              </DropdownMenu.Item>
            );
          })}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
