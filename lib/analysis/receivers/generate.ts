import { kubectl } from '@/lib/model/commands';
import type { Ref } from '@/lib/model/identity';
import { FLUX_KINDS } from '@/lib/model/kinds';
import { find, type Snapshot } from '@/lib/model/snapshot';
import { buildResourceEntry } from './api-versions';
import type { Sender, WebhookTarget } from './senders';

export type Setup = { manifest: object; makeToken: string; printToken: string; printPath: string };

export function tokenCommand(snapshot: Snapshot, namespace: string, secret: string): string {
  return `${kubectl(snapshot, namespace, 'create', 'secret', 'generic', secret)} --from-literal=token="$(openssl rand -hex 32)"`;
}

/** Returns a command that prints the webhook path. The path is a credential, so Tagtrail never shows it. */
export function pathCommand(snapshot: Snapshot, { namespace, name }: Ref): string {
  return kubectl(
    snapshot,
    namespace,
    'get',
    'receiver',
    name,
    '-o',
    'jsonpath={.status.webhookPath}',
  );
}

function findUnusedName(snapshot: Snapshot, { kind, namespace, name }: WebhookTarget): string {
  const stem = `${name.slice(0, 200)}-${kind === 'ImageRepository' ? 'registry' : 'git'}`;
  let candidate = stem;
  for (let number = 2; find(snapshot, 'Receiver', { namespace, name: candidate }); number += 1)
    candidate = `${stem}-${number}`;
  return candidate;
}

/**
 * Generates a Receiver for one source. The Receiver goes in the source's namespace, so that restrictions on
 * cross-namespace references cannot block it.
 */
export function buildReceiverSetup(
  snapshot: Snapshot,
  source: WebhookTarget,
  { type, events }: Sender,
): Setup {
  const { namespace } = source;
  const name = findUnusedName(snapshot, source);
  const secret = `${name}-token`;
  return {
    manifest: {
      apiVersion: `${FLUX_KINDS.Receiver.group}/v1`,
      kind: 'Receiver',
      metadata: { name, namespace },
      spec: {
        type,
        ...(events && { events }),
        secretRef: { name: secret },
        resources: [buildResourceEntry(snapshot, null, source)],
      },
    },
    makeToken: tokenCommand(snapshot, namespace, secret),
    printToken: kubectl(
      snapshot,
      namespace,
      'get',
      'secret',
      secret,
      '-o',
      'go-template={{.data.token | base64decode}}',
    ),
    printPath: pathCommand(snapshot, { namespace, name }),
  };
}
