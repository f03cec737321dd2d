import { expect, it } from 'vitest';
import { plain } from '@/lib/text/spans';
import { ALL_VERSIONS, type FluxVersion } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { Watched } from '@/tests/support/watched';
import { followActions } from './follow';

const NAME = 'image-automation-controller';

function restarted(version: FluxVersion) {
  const lab = new Watched(version, (b) => [
    ...running(b, NAME),
    b.git(),
    b.automation('web', { ran: '11h' }),
    b.automation('other'),
  ]);
  const { audit } = lab.store;
  const id = audit.begin({
    cluster: 'lab',
    kind: 'Deployment',
    namespace: 'flux-system',
    name: NAME,
    at: lab.now,
    actor: 'operator',
    action: 'restart',
    reason: null,
  });
  audit.update(
    id,
    {
      outcome: 'requested',
      detail: '',
      following: { podUid: '', awaited: ['ImageUpdateAutomation/apps/web'] },
    },
    lab.now,
  );
  const progress = () => {
    followActions(lab.store, lab.current);
    return `${audit.get(id)!.outcome}: ${plain(audit.get(id)!.detail)}`;
  };
  const replacePod = () => {
    lab.remove(running(lab.build, NAME)[2]);
    const [, lease, pod] = running(lab.build, NAME, {
      holder: `${NAME}-1`,
      elected: '0',
      pod: { name: `${NAME}-1`, started: '0' },
    });
    lab.put({ ...pod, metadata: { ...pod.metadata, uid: 'new' } });
    expect(progress()).not.toContain('The controller has restarted');
    lab.put(lease);
  };
  lab.pass('10s');
  return { lab, progress, replacePod };
}

it.each(ALL_VERSIONS)(
  'succeeds only when the stalled automation has run under the new leader, on Flux %s',
  (version) => {
    const { lab, progress, replacePod } = restarted(version);
    expect(progress()).toBe('requested: ');
    replacePod();
    lab.put(lab.build.automation('other'));
    expect(progress()).toBe('handled: The controller has restarted. Waiting for apps/web to run.');
    lab.pass('5s');
    lab.put(lab.build.automation('web'));
    expect(progress()).toBe('succeeded: 1 stalled automation has run again.');
    expect(
      lab
        .entries(NAME, 'Deployment', 'flux-system')
        .map(({ summary }) => summary)
        .at(-1),
    ).toBe(`${NAME} restarted`);
  },
);

it('fails when the automation stalls again', () => {
  const { lab, progress, replacePod } = restarted('2.8');
  replacePod();
  lab.pass('7m');
  expect(progress()).toBe(
    'failed: The restart did not fix the problem: apps/web stalled again. Capture a goroutine dump to see where the controller is blocked.',
  );
});

it('reports no-answer when no pod becomes leader, and updates the outcome if one does later', () => {
  const { lab, progress, replacePod } = restarted('2.8');
  lab.pass('5m');
  expect(progress()).toMatch(/^no-answer: No new pod became the controller's leader within 5m/);
  replacePod();
  lab.put(lab.build.automation('web'));
  expect(progress()).toMatch(/^succeeded/);
});

it('leaves the outcome unchanged while Tagtrail cannot read the cluster', () => {
  const { lab, progress } = restarted('2.8');
  lab.disconnect();
  lab.pass('10m');
  expect(progress()).toBe('requested: ');
});
