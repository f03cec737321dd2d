// Leaks and hangs that the controllers' changelogs document.
import type { Controller } from '@/lib/model/controller-objects';
import { isVersionBefore } from '@/lib/model/controllers';
import type { ControllerName } from '@/lib/model/kinds';
import { dataOf } from '@/lib/model/mentions';
import type { RichEvidence } from '@/lib/model/rich-finding';
import { ownWords, type Words } from '@/lib/text/words';

export type Symptom = 'connections' | 'goroutines' | 'memory' | 'hang';

type KnownFault = { symptoms: Symptom[]; what: string; from?: string; fixedIn: string | null };

const SSH_LEAK = {
  what: 'leaks SSH connections',
  symptoms: ['connections', 'goroutines', 'memory'],
} satisfies Partial<KnownFault>;
const HTTP_LEAK = { ...SSH_LEAK, what: 'leaks HTTP connections to Git' };

const KNOWN_FAULTS: Partial<Record<ControllerName, KnownFault[]>> = {
  'image-automation-controller': [
    { ...HTTP_LEAK, fixedIn: '0.21.2' },
    { ...SSH_LEAK, fixedIn: '0.23.3' },
    {
      symptoms: ['hang'],
      what: 'has no timeout for the SSH handshake, so a run hangs if the Git host accepts the connection but never responds',
      from: '0.28.0',
      fixedIn: null,
    },
  ],
  'source-controller': [
    { ...HTTP_LEAK, fixedIn: '0.22.4' },
    { ...SSH_LEAK, fixedIn: '0.25.6' },
    { symptoms: ['hang'], what: 'can deadlock during a Git operation', fixedIn: '0.25.7' },
  ],
  'helm-controller': [
    { symptoms: ['memory'], what: 'leaks memory through Helm', fixedIn: '0.16.0' },
    { symptoms: ['goroutines', 'memory'], what: 'leaks goroutines', fixedIn: '0.32.2' },
    {
      symptoms: ['memory'],
      what: 'uses more and more memory over time',
      from: '1.2.0',
      fixedIn: '1.5.5',
    },
    { symptoms: ['hang'], what: 'can hang while it fetches a chart', fixedIn: '1.5.5' },
  ],
  'notification-controller': [
    { symptoms: ['memory'], what: 'leaks memory in its Gitea provider', fixedIn: '1.8.0' },
  ],
};

function faultsOf({ controller, version }: Controller, symptom: Symptom): KnownFault[] {
  return (KNOWN_FAULTS[controller] ?? []).filter(
    ({ symptoms, from = '0', fixedIn }) =>
      version !== null &&
      symptoms.includes(symptom) &&
      !isVersionBefore(version, from) &&
      (!fixedIn || isVersionBefore(version, fixedIn)),
  );
}

export function knownFaultEvidence(controller: Controller, symptom: Symptom): RichEvidence[] {
  return faultsOf(controller, symptom).map(({ what, fixedIn }) => ({
    label: 'Known fault',
    value: dataOf(
      controller,
      `Version ${controller.version} ${what}. ${fixedIn ? `Fixed in ${fixedIn}.` : 'No release is known to fix it.'}`,
    ),
  }));
}

/**
 * Returns a sentence that recommends an upgrade, with a trailing space. Empty if no release has a relevant
 * fix.
 */
export function upgradeAdvice(controller: Controller, symptom: Symptom): Words {
  const fixedIn = faultsOf(controller, symptom)
    .flatMap((fault) => fault.fixedIn ?? [])
    .at(-1);
  return ownWords(
    fixedIn
      ? `Upgrade ${controller.controller} to ${fixedIn} or later, which fixes a known bug with this symptom. `
      : '',
  );
}
