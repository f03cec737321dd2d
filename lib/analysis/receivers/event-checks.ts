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
        `lists events, but the type ${type} accepts every event regardless`,
        'Remove spec.events, and choose the events at the sender.',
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
        ? `Use the sender's own names: ${listOf(wanted, Infinity)}. They have no wildcards.`
        : "Use the sender's own names, or remove spec.events to accept all.";
    return [
      fault(
        'events-invalid',
        `answers 400 to every webhook, because ${type} sends none of the events that it lists`,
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
      'does not listen for pushed images, so any scan that it starts comes before the image is built';
    faults.push(
      imagePush.length > 0
        ? fault(
            'events-miss-image-push',
            problem,
            'Add the package events, here and at the sender. For an image in another registry, call the Receiver from CI.',
            completeEvents,
          )
        : fault(
            'events-miss-image-push',
            problem,
            'This sender has no webhook for images. Call the Receiver from CI after the push, or send the event that ends the pipeline.',
          ),
    );
  }
  if (missesGit) {
    faults.push(
      fault(
        'events-miss-git-push',
        'targets a GitRepository but answers 400 to a push',
        `Add ${listOf(gitPush)}.`,
        completeEvents,
      ),
    );
  }
  if (missesPing) {
    faults.push(
      fault(
        'github-ping-missing',
        'answers 400 to the ping with which GitHub tests a new webhook',
        'Add ping.',
        completeEvents,
      ),
    );
  }
  return faults;
}
