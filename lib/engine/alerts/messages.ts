// The chat messages, in Slack's markup.
import {
  appsOf,
  currentMembers,
  endOf,
  namespaceOf,
  ranked,
  titleOf,
  type Member,
  type Outcome,
} from '@/lib/store/incident';
import { covers, OUTCOME_WORDS } from '@/lib/store/incident-part';
import { plain, type Text } from '@/lib/text/spans';
import { formatAge } from '@/lib/text/time';
import { count, listOf, withoutEscapes } from '@/lib/text/words';
import type { ChannelPart } from './routing';

const LISTED = 20;
const LONGEST_TEXT = 600;

export type Occasion = 'Opened' | 'Reopened' | 'Now critical' | 'Spread' | 'Ended';

/** Slack needs the entities. Servers that copy its API also act on a bare @name and on Markdown links. */
function escaped(text: Text | string): string {
  return withoutEscapes(plain(text))
    .slice(0, LONGEST_TEXT)
    .replace(/\s+/g, ' ')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/[@\]*`]/g, '$&\u200b');
}

/** The members to report: new critical ones if there are any, else the unmuted ones, else all. */
function newsIn({ members, notified, resolvedAt }: ChannelPart): Member[] {
  const unmuted = currentMembers(members).filter(({ finding }) => !finding.muted);
  const covered = new Set(resolvedAt === null && notified?.isOpen ? notified.covered : []);
  const fresh = unmuted.filter(
    ({ isPresent, finding }) =>
      isPresent && finding.severity === 'critical' && !covered.has(finding.id),
  );
  return ranked([fresh, unmuted].find(({ length }) => length > 0) ?? currentMembers(members));
}

function headingOf(incident: ChannelPart, origin: string): string {
  const { id, cluster } = incident;
  return `<${origin}/incidents/${id}|${escaped(titleOf(newsIn(incident)))}> on ${escaped(cluster)}`;
}

/** Says how an incident ended, unless every fault in it recovered. */
function explainEnd({ members, log }: ChannelPart, outcome: Outcome): string[] {
  if (outcome === 'recovered') return [];
  const ended = members.filter((member) => endOf(member)?.outcome === outcome);
  const reason = ended.find(({ finding }) => finding.accepted?.reason)?.finding.accepted?.reason;
  const closing = log.findLast(
    (entry) => entry.type === 'closed' && ended.some((each) => covers(entry, namespaceOf(each))),
  );
  const sentences = [
    OUTCOME_WORDS[outcome].explanation,
    ended.length < members.length &&
      `This applies to ${ended.length} of its ${members.length} findings.`,
    outcome === 'accepted' && reason && `Reason: ${escaped(reason)}`,
    outcome === 'closed' && closing && `Closed by ${escaped(closing.actor)}.`,
  ];
  return [sentences.filter(Boolean).join(' ')];
}

export function messageFor(occasion: Occasion, incident: ChannelPart, origin: string): string {
  const { startedAt, resolvedAt, outcome, members } = incident;
  const heading = `*${outcome ? OUTCOME_WORDS[outcome].label : occasion}:* ${headingOf(incident, origin)}`;
  const lead = newsIn(incident)[0]?.finding;
  const cause = `Cause: ${[lead?.code, lead?.cause].filter(Boolean).join(' / ')}`;
  if (resolvedAt !== null && outcome !== null)
    return [
      heading,
      ...explainEnd(incident, outcome),
      `The incident lasted ${formatAge(resolvedAt - startedAt)}. ${cause}.`,
    ].join('\n');
  const apps = appsOf(members);
  return [
    heading,
    escaped(lead?.summary ?? ''),
    `${cause} (${lead?.severity}).${apps.length > 0 ? ` It holds up ${count(apps.length, 'app')}: ${escaped(listOf(apps))}.` : ''}`,
    escaped(lead?.fix.text ?? ''),
  ].join('\n');
}

export function summaryOf(incidents: readonly ChannelPart[], origin: string): string {
  const lines = incidents.slice(0, LISTED).map((incident) => `• ${headingOf(incident, origin)}`);
  if (incidents.length > LISTED)
    lines.push(`And <${origin}/incidents|${incidents.length - LISTED} more>.`);
  return [
    `*Tagtrail has started, and found ${count(incidents.length, 'incident')} under way:*`,
    ...lines,
  ].join('\n');
}
