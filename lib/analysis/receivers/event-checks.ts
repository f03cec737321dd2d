import { dataOf } from '@/lib/model/mentions';
import type { Receiver } from '@/lib/model/objects';
import { patchOf, type RichEvidence } from '@/lib/model/rich-finding';
import { listOf, ownWords } from '@/lib/text/words';
import type { Fault } from './check';

/**
 * The event names that one type of sender uses. The patterns are lower case because event names are
 * lower-cased before they are matched.
 */
type SenderEvents = {
  fits: RegExp;
  gitPush: string[];
  imagePush: string[];
  /** Matches events about Git activity. These fire before CI has built the image. */
  aboutGit: RegExp;
  /** Matches events that a CI pipeline sends when it finishes, which are assumed to be deliberate triggers. */
  fromCi: RegExp;
};

const GITHUB_FAMILIES =
  'ping|push|create|delete|fork|gollum|label|meta|milestone|public|status|star|watch|wiki|package|registry_package|release|page_build|merge_group|' +
  '(?:branch_protection|check|code_scanning|commit|custom_property|dependabot|deploy|discussion|installation|issue|member|org|project|pull_request|repository|secret_scanning|security|sponsorship|sub_issues|team|workflow)\\w*';

const MATCHES_NOTHING = /$^/;

/** Only these Receiver types filter webhooks by `spec.events`. The other types ignore that field. */
const EVENTS_BY_TYPE: Record<string, SenderEvents> = {
  github: {
    fits: new RegExp(`^(?:${GITHUB_FAMILIES})$`),
    gitPush: ['push'],
    imagePush: ['package', 'registry_package'],
    aboutGit: /^(?:push|create|delete|pull_request\w*|merge_group)$/,
    fromCi: /^(?:workflow_\w+|release|check_\w+|status|deployment\w*|repository_dispatch)$/,
  },
  gitlab: {
    fits: /^[a-z ]+ hook$/,
    gitPush: ['Push Hook', 'Tag Push Hook'],
    imagePush: [],
    aboutGit: /^(?:push|tag push|merge request) hook$/,
    fromCi: /^(?:pipeline|job|release|deployment|system) hook$/,
  },
  bitbucket: {
    fits: /^\w+:[\w:]+$/,
    gitPush: ['repo:refs_changed', 'repo:push'],
    imagePush: [],
    aboutGit: /^(?:repo:(?:refs_changed|push)|(?:pr|pullrequest):.*)$/,
    fromCi: /^repo:commit_status_\w+$/,
  },
  cdevents: {
    fits: /^dev\.cdevents/,
    gitPush: [],
    imagePush: [],
    aboutGit: MATCHES_NOTHING,
    fromCi: /./,
  },
};

export function filtersEvents({ type }: Receiver): boolean {
  return Object.hasOwn(EVENTS_BY_TYPE, type);
}

export function eventFaults(receiver: Receiver): Fault[] {
  const { type, events, targets } = receiver;
  if (events.length === 0) return [];
  const evidence: RichEvidence[] = [
    { label: 'Type', value: dataOf(receiver, type) },
    { label: 'Events', value: dataOf(receiver, events.join(', ')) },
  ];
  const fault = (
    id: Fault['id'],
    problem: string,
    text: string,
    correctedEvents?: string[] | null,
  ): Fault => ({
    id,
    problem: dataOf(receiver, problem),
    evidence,
    fix: {
      text: ownWords(text),
      ...(correctedEvents !== undefined && {
        change: patchOf(receiver, { spec: { events: correctedEvents } }),
      }),
    },
  });
  const senderEvents = filtersEvents(receiver) && EVENTS_BY_TYPE[type];
  if (!senderEvents)
    return [
      fault(
        'events-ignored',
        `sets spec.events, but a Receiver of type ${type} ignores that list and accepts every event`,
        'Remove spec.events. Choose the events in the webhook settings of the service that sends them.',
        null,
      ),
    ];

  const { fits, gitPush, imagePush, aboutGit, fromCi } = senderEvents;
  const hasTarget = (kind: string): boolean => targets.some((target) => target.kind === kind);
  const valid = events.map((event) => event.toLowerCase()).filter((event) => fits.test(event));
  const ping = type === 'github' ? ['ping'] : [];
  if (valid.length === 0) {
    const wanted = [
      ...(hasTarget('GitRepository') ? gitPush : []),
      ...(hasTarget('ImageRepository') ? imagePush : []),
    ];
    const text =
      wanted.length > 0
        ? `In spec.events, use the exact event names that the sender uses: ${listOf(wanted, Infinity)}. Wildcards are not supported.`
        : 'In spec.events, use the exact event names that the sender uses. Or remove spec.events to accept every event.';
    return [
      fault(
        'events-invalid',
        `rejects every webhook with HTTP 400, because ${type} does not send any of the events in its spec.events`,
        text,
        wanted.length > 0 ? [...ping, ...wanted] : null,
      ),
    ];
  }

  const faults: Fault[] = [];
  const triggers = valid.filter((event) => !event.endsWith('ping'));
  const acceptsGitPush = triggers.some(
    (event) => fromCi.test(event) || gitPush.some((push) => push.toLowerCase() === event),
  );
  const missesImages =
    hasTarget('ImageRepository') && triggers.every((event) => aboutGit.test(event));
  const missesGit = hasTarget('GitRepository') && !acceptsGitPush;
  const missesPing = type === 'github' && !valid.includes('ping');
  // Each fix replaces the whole `spec.events` list. All fixes use the same list, so that applying one does
  // not undo another.
  const completeEvents = [
    ...events,
    ...(missesImages ? imagePush : []),
    ...(missesGit ? gitPush : []),
    ...(missesPing ? ping : []),
  ];
  if (missesImages) {
    const problem =
      'does not listen for image pushes. A Git event triggers the registry scan before CI has built the image, so the scan misses the new tag';
    faults.push(
      imagePush.length > 0
        ? fault(
            'events-miss-image-push',
            problem,
            'Add the package events to spec.events and to the webhook settings on your Git host. If the image is in a different registry, call the Receiver from CI after pushing the image.',
            completeEvents,
          )
        : fault(
            'events-miss-image-push',
            problem,
            'This Git host sends no webhook when an image is pushed. Call the Receiver from CI after pushing the image, or use the event that is sent when the pipeline finishes.',
          ),
    );
  }
  if (missesGit) {
    faults.push(
      fault(
        'events-miss-git-push',
        'targets a GitRepository, but rejects Git push events with HTTP 400 because they are not in its spec.events',
        `Add ${listOf(gitPush)} to spec.events.`,
        completeEvents,
      ),
    );
  }
  if (missesPing) {
    faults.push(
      fault(
        'github-ping-missing',
        'returns HTTP 400 for the ping event that GitHub sends to test a new webhook',
        'Add ping to spec.events.',
        completeEvents,
      ),
    );
  }
  return faults;
}
