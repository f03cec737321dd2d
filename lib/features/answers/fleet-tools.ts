// The tools that answer questions about all apps: their problems, versions and history.
import { notFound } from '@/lib/auth/scope/view-error';
import { APP_STATES } from '@/lib/features/apps/app-states';
import { isRetried } from '@/lib/features/apps/state-of-app';
import { objectsIn } from '@/lib/features/clusters';
import { requireKnownFilter } from '@/lib/features/filter-check';
import { groupFindings } from '@/lib/features/findings/problems';
import { blindSpotsIn, findingsIn } from '@/lib/features/findings/report';
import { fleetFilterQuery } from '@/lib/features/fleet-filter';
import { listIncidents, locateIncident } from '@/lib/features/incidents/incidents';
import { call } from '@/lib/features/operation';
import { overviewPage } from '@/lib/features/overview/overview';
import { getTimeline } from '@/lib/features/timeline/timeline';
import type { VersionCell } from '@/lib/features/versions/schema';
import { getVersions } from '@/lib/features/versions/versions';
import { suggestKey } from '@/lib/model/nearest-names';
import { keyOf } from '@/lib/model/objects';
import { plainFinding } from '@/lib/model/rich-finding';
import { titleOf } from '@/lib/store/incident';
import { formatTime } from '@/lib/text/time';
import { count, numeral } from '@/lib/text/words';
import { describeOmitted, joinLines, MAX_ITEMS } from './lines';
import { describeFinding, describeFindings, describeProblem } from './describe-findings';
import { defineTool, FILTER_INPUTS, optionalText } from './define-tool';

export const whatIsWrong = defineTool(
  'what_is_wrong',
  "Lists the current problems with Flux's image automation, each with its cause and its fix. A fix in Git comes as a diff for git apply where possible.",
  FILTER_INPUTS,
  (baseViewer, { owner, environment }) => {
    const viewer = baseViewer.filteredBy(fleetFilterQuery.parse({ owner, environment }));
    requireKnownFilter(viewer);
    const faults = findingsIn(viewer.clusters).filter(
      (each) => !each.accepted && (each.severity !== 'info' || isRetried(each)),
    );
    const groups = [...groupFindings(viewer, faults).values()];
    const blindSpots = blindSpotsIn(viewer.clusters);
    return joinLines(
      call(overviewPage, baseViewer, { owner, environment }).verdict.sentence,
      groups.slice(0, MAX_ITEMS).flatMap((group) => describeProblem(viewer, group)),
      describeOmitted(groups.length),
      blindSpots.slice(0, MAX_ITEMS).map(({ message }) => `Not checked: ${message}`),
      blindSpots.length > MAX_ITEMS &&
        `And ${count(blindSpots.length - MAX_ITEMS, 'more blind spot')}.`,
    );
  },
);

export const whatRunsWhere = defineTool(
  'what_runs_where',
  'Lists which tag of each image runs in each environment.',
  {
    image: optionalText('A full image name, or its last path segments, such as web'),
    ...FILTER_INPUTS,
  },
  (viewer, input) => {
    const { environments, items, total } = call(getVersions, viewer, {
      ...input,
      limit: 5 * MAX_ITEMS,
    });
    const describe = ({ environment, running, selected, state }: VersionCell): string =>
      `${environment} ${running.join('+') || 'nothing'}${state === 'running' ? '' : ` (${APP_STATES[state].label}${selected && !running.includes(selected) ? `, ${selected} is selected` : ''})`}`;
    return joinLines(
      total > 0
        ? `Environments, in promotion order: ${environments.join(', ')}.`
        : 'No image matches.',
      items.map(
        ({ image, cells, newerTag }) =>
          `- ${image}: ${cells.map(describe).join('; ')}${newerTag ? `. The newer ${newerTag} is outside a policy's range.` : ''}`,
      ),
      total > items.length &&
        `And ${numeral(total - items.length)} more. Filter by image or owner to see them.`,
    );
  },
);

export const whatHappened = defineTool(
  'what_happened',
  'Shows the recent history of an automation or an incident. If you name neither, it lists the latest incidents.',
  {
    automation: optionalText('The automation as NAMESPACE/NAME'),
    incident: optionalText("An incident's id"),
    ...FILTER_INPUTS,
  },
  (viewer, { automation, incident, ...filter }) => {
    if (incident) {
      const { members, log, startedAt } = locateIncident(viewer, incident);
      return joinLines(
        `${titleOf(members)}. The fault began at ${formatTime(startedAt)}.`,
        members
          .slice(0, 3)
          .flatMap(({ finding, isPresent }) =>
            isPresent
              ? describeFindings(viewer, [finding])
              : describeFinding(plainFinding(finding)),
          ),
        log
          .slice(-MAX_ITEMS)
          .map(
            ({ at, type, actor, text: note }) =>
              `${formatTime(at)} ${type}${actor ? ` by ${actor}` : ''}${note ? `: ${note}` : ''}`,
          ),
      );
    }
    if (!automation) {
      const { items, total } = call(listIncidents, viewer, {
        ...filter,
        limit: MAX_ITEMS,
        findingsLimit: 0,
      });
      return joinLines(
        total === 0 && 'No incidents have been recorded.',
        items.map(
          ({ id, state, startedAt, title }) => `- ${id} (${state}, from ${startedAt}): ${title}`,
        ),
        describeOmitted(total),
      );
    }
    const found = objectsIn(viewer.clusters, 'ImageUpdateAutomation').filter(({ object }) =>
      [keyOf(object), object.name].includes(automation),
    );
    if (found.length === 0) {
      const known = objectsIn(viewer.clusters, 'ImageUpdateAutomation').map(({ object }) =>
        keyOf(object),
      );
      throw notFound(
        `There is no automation ${automation}. ${suggestKey(automation, known) ?? ''}`.trim(),
      );
    }
    return joinLines(
      found.slice(0, 3).flatMap(({ cluster, object }) => [
        `${keyOf(object)} on ${cluster.name} is ${cluster.healthOf(object).label.toLowerCase()}. Its history, newest first:`,
        ...call(getTimeline, viewer, {
          cluster: cluster.name,
          namespace: object.namespace,
          name: object.name,
          limit: 2 * MAX_ITEMS,
        }).items.map(
          ({ at, summary, message }) => `- ${at} ${summary}${message ? `: ${message}` : ''}`,
        ),
        ...describeFindings(viewer, cluster.findingsOn(object).slice(0, 2)),
      ]),
    );
  },
);
