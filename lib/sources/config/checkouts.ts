import type { Checkouts } from '@/lib/sources/markers/library';
import { requireFolder } from '@/lib/sources/markers/read-checkout';

type CheckoutSettings = { checkouts?: Checkouts | null };

/**
 * Merges the checkout folders from the config file and the flags. Returns null with `--no-markers`, and
 * throws if a folder does not exist.
 */
export function checkoutsFor(
  flags: CheckoutSettings & { noMarkers?: boolean },
  cluster: CheckoutSettings = {},
): Checkouts | null {
  if (flags.noMarkers) return null;
  const checkouts = { ...cluster.checkouts, ...flags.checkouts };
  Object.values(checkouts).forEach((folder) => requireFolder(folder));
  return checkouts;
}
