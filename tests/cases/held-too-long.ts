import { CURRENT, type Case } from '../support/cases';
import { chain, stoppedAt, type Parts } from '../support/chain';

export const suspended = (selected: string) =>
  stoppedAt('committed', { selected, automation: { spec: { suspend: true } } });
const unmerged = (selected: string) =>
  stoppedAt('fetched', {
    selected,
    automation: { spec: { git: { push: { branch: 'updates' } } } },
  });
export const pinned = (selected: string, tags: string[]) => ({
  tag: '1.0.0',
  selected,
  tags,
  policy: { spec: { policy: { semver: { range: '1.0.0' } } } },
});

const AWAITING_MERGE = 'info update-not-deployed/awaiting-merge web';
const heldBy = (cause: string) => `warning held-too-long/${cause} web`;
const EIGHT_DAYS = ['Tag 1.1.0 of apps/web has been waiting to be deployed for 8d'];

function when(name: string, parts: Parts, expected: string[], says?: string[]): Case {
  return {
    name,
    topic: 'chain',
    versions: CURRENT,
    objects: (b) => chain(b, parts),
    expected,
    says,
  };
}

export const heldTooLongCases: Case[] = [
  when(
    'a suspension has blocked a tag for eight days',
    suspended('8d'),
    [heldBy('suspension')],
    EIGHT_DAYS,
  ),
  when(
    'a branch has been unmerged for eight days',
    unmerged('8d'),
    [heldBy('unmerged'), AWAITING_MERGE],
    EIGHT_DAYS,
  ),
  when(
    'a pin has blocked a tag for eight days',
    pinned('8d', ['1.1.0', '1.0.0']),
    [heldBy('pin')],
    EIGHT_DAYS,
  ),
  when('quiet for a suspension of six days', suspended('6d'), []),
  when('quiet for a branch that has been unmerged for six days', unmerged('6d'), [AWAITING_MERGE]),
  when('quiet for a pin that blocks no newer release', pinned('30d', ['1.1.0-rc.1', '1.0.0']), []),
  when(
    'quiet for a suspension that blocks no tag',
    { selected: '30d', automation: { spec: { suspend: true } } },
    [],
  ),
];
