import { memoryOf } from '@/lib/analysis/context';
import { findBlocker } from '@/lib/analysis/trace/blockers';
import { policiesFedBy } from '@/lib/model/links';
import { describeMoment, named } from '@/lib/model/mentions';
import { say } from '@/lib/text/spans';
import { DAY, latest } from '@/lib/text/time';
import type { Rule } from './rule';

/** Registries and proxies that do not support pagination return at most this many tags. */
const PAGE_SIZE = 1000;

export const scanTruncated: Rule<never> = {
  code: 'scan-truncated',
  causes: [],
  needs: ['ImageRepository'],
  evaluatesManifests: false,
  label: 'Failing',
  blocksApps: true,
  incident: null,
  checks: {
    ImageRepository(context, repository) {
      if (repository.lastScan?.tagCount !== PAGE_SIZE) return null;
      const { snapshot } = context;
      const tags = memoryOf(context, repository)?.tags;
      const selectionTimes = policiesFedBy(snapshot, repository).map(
        ({ previous, ready }) => previous && ready?.changedAt,
      );
      const changedAt = latest([tags?.wereChanged ? tags.at : null, ...selectionTimes]);
      if (
        findBlocker(context, repository) ||
        (changedAt !== null && snapshot.now - changedAt < DAY)
      )
        return null;
      return {
        cause: null,
        severity: 'info',
        title: 'Scan may be cut off at 1,000 tags',
        summary: say`Image repository ${named(repository)} finds exactly 1,000 tags, so the registry may be returning only the first page of its tag list. Flux would then miss newer tags.`,
        since: null,
        evidence: [
          {
            label: 'Tags unchanged since',
            value: tags
              ? say`${tags.wereChanged ? '' : 'At least '}${describeMoment(tags.at, snapshot.now)}`
              : say`Unknown, because a one-time check has no history`,
          },
        ],
        fix: {
          text: say`Check whether the policy has selected the newest tag in the registry. If not, use a registry or proxy that supports paginated tag lists, or delete old tags that no workload runs and that you will not roll back to.`,
        },
      };
    },
  },
};
