// Reads the `notify` section of the config file, which decides which chat webhook receives which incidents.
import { readFileSync } from 'node:fs';
import { groupBy } from '@/lib/model/group-by';
import { decodeText } from '@/lib/text/decode';
import { InputError } from '@/lib/text/input-error';
import { describeUnknownNames } from '@/lib/text/unknown-names';
import { messageOf } from '@/lib/text/words';
import { isWebAddress, type Config, type NotifyConfig } from './config-file';

export type WebhookAudience = Omit<NotifyConfig, 'webhookUrlFile'>;

/** A webhook with no `audiences` is the default. It receives the incidents that match no other webhook. */
export type Webhook = { url: string; audiences: WebhookAudience[] };

function readWebhookUrl(file: string, setting: string): string {
  let url: string;
  try {
    url = decodeText(readFileSync(file)).trim();
  } catch (error) {
    throw new InputError(`Cannot read ${setting}: ${messageOf(error)}.`);
  }
  if (!isWebAddress(url) || /\s/.test(url))
    throw new InputError(`At ${setting}: ${file} must contain exactly one http or https URL.`);
  return url;
}

/** Entries with the same URL are merged into one webhook, so that the channel gets each incident only once. */
export function loadWebhooks({ notify, environments }: Config = {}): Webhook[] {
  const entries = (notify ?? []).map(({ webhookUrlFile, ...audience }, index) => {
    const known = (environments ?? []).map(({ name }) => name);
    const unknown =
      known.length > 0 && describeUnknownNames('environment', audience.environments ?? [], known);
    if (unknown) throw new InputError(`At notify[${index}].environments: ${unknown}`);
    return { url: readWebhookUrl(webhookUrlFile, `notify[${index}].webhookUrlFile`), audience };
  });
  return [...groupBy(entries, ({ url }) => url)].map(([url, sameUrl]) => ({
    url,
    audiences: sameUrl.map(({ audience }) => audience),
  }));
}
