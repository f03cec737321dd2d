import type { Context } from '@/lib/analysis/context';
import { findSuspendedAutomation } from '@/lib/analysis/fleet/writers';
import { nameOf } from '@/lib/model/mentions';
import type { App } from '@/lib/model/objects';
import { say, type Text } from '@/lib/text/spans';

/** A sentence to add to any advice to pin an app. It is empty unless the pin alone would deploy nothing. */
export function warnOfSuspendedAutomation(context: Context, app: App): Text {
  const automation = findSuspendedAutomation(context, app);
  return automation
    ? say` ${nameOf(automation)} is suspended and will not write the pinned tag to Git. When you commit the pin, also change the image tag yourself, on the line that has the policy's marker.`
    : say``;
}
