import type { AutomationLog } from '@/lib/auth/scope/automation-view';
import { read } from '@/lib/features/operation';
import { addressQuery } from '@/lib/features/query';
import { locateAutomation } from '@/lib/features/timeline/timeline';
import { find } from '@/lib/model/snapshot';

/**
 * Reads an automation's lines from the controller's log. This is the only read operation that calls the
 * cluster, so pages run it only when the user asks for the log.
 */
export const automationLog = read({
  name: 'log',
  input: addressQuery,
  run(viewer, address): Promise<AutomationLog> {
    const { automations, snapshot } = locateAutomation(viewer, address);
    return automations.readLog(find(snapshot, 'ImageUpdateAutomation', address));
  },
});
