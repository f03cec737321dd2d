// Runs random sequences of user actions, Git applies and clock changes. The result is compared with a simple
// model of which automations should be suspended.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { HOUR, MINUTE } from '@/lib/text/time';
import { NOW } from '@/tests/support/cases';
import { ChangingCluster } from '@/tests/support/changing-cluster';
import { holdWarnings, personOn, teamWith } from '@/tests/support/freezes';
import { builderFor } from '@/tests/support/manifests';

const b = builderFor('2.8', () => NOW);
const ENVIRONMENTS = ['staging', 'prod'];
const FLEET = { cart: ['prod'], search: ['staging'], shared: ['staging', 'prod'] };

const environment = fc.constantFrom(...ENVIRONMENTS);
const index = fc.nat(5);
const length = fc.constantFrom(HOUR, 3 * HOUR);
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ do: fc.constant('freeze'), environment, length }) },
  fc.record({ do: fc.constant('thaw'), environment }),
  fc.record({
    do: fc.constant('suspend'),
    index,
    length: fc.option(length, { nil: undefined, freq: 2 }),
  }),
  {
    weight: 2,
    arbitrary: fc.record({ do: fc.constant('resume'), index, isConfirmed: fc.boolean() }),
  },
  fc.record({ do: fc.constant('resume with flux'), index }),
  fc.record({ do: fc.constant('add an automation'), environment }),
  fc.record({ do: fc.constant('wait'), length: fc.constantFrom(2 * MINUTE, 2 * HOUR) }),
  fc.record({ do: fc.constant('restart') }),
  fc.record({ do: fc.constant('crash'), afterPatches: fc.nat(1) }),
);
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

type Automation = {
  name: string;
  environments: string[];
  suspendedUntil: number;
  exceptions: Set<string>;
};

async function play(steps: { step: Step; isLoopLate: boolean }[]) {
  const cluster = await ChangingCluster.start(
    Object.entries(FLEET).flatMap(([name, environments]) => teamWith(b, name, ...environments)),
  );
  const person = personOn(cluster);
  const frozenUntil = new Map<string, number>();
  const automations: Automation[] = [];
  const add = (name: string, environments: string[]) =>
    automations.push({ name, environments, suspendedUntil: 0, exceptions: new Set() });
  for (const [name, environments] of Object.entries(FLEET)) add(name, environments);

  const isFrozen = (name: string) => (frozenUntil.get(name) ?? -Infinity) >= cluster.now;
  const freezesOn = ({ environments, exceptions }: Automation) =>
    environments.filter((each) => isFrozen(each) && !exceptions.has(each));
  const isSuspendedByPerson = ({ suspendedUntil }: Automation) => suspendedUntil >= cluster.now;

  async function take(step: Step) {
    const automation = automations[('index' in step ? step.index : 0) % automations.length]!;
    const { name, environments, exceptions } = automation;
    if (step.do === 'freeze') {
      expect((await person.freeze(step.environment, step.length)).error).toBeNull();
      if (!isFrozen(step.environment))
        for (const each of automations) each.exceptions.delete(step.environment);
      frozenUntil.set(step.environment, cluster.now + step.length);
    } else if (step.do === 'thaw') {
      expect((await person.thaw(step.environment)).error === null).toBe(isFrozen(step.environment));
      frozenUntil.delete(step.environment);
    } else if (step.do === 'suspend') {
      const wasException = environments.some((each) => isFrozen(each) && exceptions.has(each));
      if ((await person.suspend(name, step.length, 'My own reason')).error) return;
      if (step.length || !wasException)
        automation.suspendedUntil = cluster.now + (step.length ?? Infinity);
      exceptions.clear();
    } else if (step.do === 'resume') {
      if ((await person.resume(name, step.isConfirmed)).error) return;
      automation.suspendedUntil = 0;
      if (step.isConfirmed) for (const each of environments.filter(isFrozen)) exceptions.add(each);
    } else if (step.do === 'resume with flux') {
      cluster.write(cluster.get(name), 'flux', { spec: { suspend: null } });
      automation.suspendedUntil = 0;
    } else if (step.do === 'add an automation') {
      const added = `team${automations.length}`;
      for (const object of teamWith(b, added, step.environment)) cluster.create(object);
      add(added, [step.environment]);
    } else if (step.do === 'wait') {
      await cluster.wait(step.length);
    } else {
      if (step.do === 'crash') {
        cluster.patchesLeft = step.afterPatches;
        await cluster.settle();
        cluster.patchesLeft = Infinity;
      }
      await cluster.restart();
    }
    await cluster.observe();
  }

  /**
   * An automation that is not suspended can deliver a tag at any moment, so its environment must not be shown
   * as frozen.
   */
  function expectFrozenOrWarned() {
    for (const name of ENVIRONMENTS.filter(isFrozen)) {
      const writers = automations.filter(({ environments }) => environments.includes(name));
      const card = person.card(name)!;
      const running = writers.filter((each) => !cluster.isSuspended(each.name));
      expect(card.total).toBe(writers.length);
      expect(card.held).toBeLessThanOrEqual(writers.length - running.length);
      if (running.length > 0) expect(['freezing', 'partial']).toContain(card.state);
    }
  }

  function expectClusterToMatch() {
    for (const automation of automations) {
      const { name, environments, exceptions } = automation;
      const isHeld = isSuspendedByPerson(automation) || freezesOn(automation).length > 0;
      expect(cluster.isSuspended(name), name).toBe(isHeld);
      const own = person.holds(name).filter(({ kind }) => kind === 'suspension');
      expect(own.map(({ reason }) => reason)).toEqual(
        isSuspendedByPerson(automation) ? ['My own reason'] : [],
      );
      const isLeaking =
        !isHeld && environments.some((each) => isFrozen(each) && exceptions.has(each));
      expect(holdWarnings(cluster).filter((line) => line.endsWith(` ${name}`))).toEqual(
        isLeaking ? [`freeze-incomplete/exception ${name}`] : [],
      );
    }
    for (const name of ENVIRONMENTS.filter((each) => !isFrozen(each)))
      expect(person.card(name)).toBeNull();
  }

  try {
    for (const { step, isLoopLate } of steps) {
      await take(step);
      expectFrozenOrWarned();
      if (isLoopLate) continue;
      // Run twice. If another freeze has just suspended an exempted automation, the second pass removes the
      // exemption.
      await cluster.settle();
      await cluster.settle();
      for (const each of automations) if (cluster.isSuspended(each.name)) each.exceptions.clear();
      expectFrozenOrWarned();
      expectClusterToMatch();
    }
  } finally {
    cluster.stop();
  }
}

it('either blocks all tags to a frozen environment or shows a warning, and never loses a hold', async () => {
  const steps = fc.array(fc.record({ step, isLoopLate: fc.constantFrom(false, false, true) }), {
    minLength: 6,
    maxLength: 16,
  });
  await fc.assert(fc.asyncProperty(steps, play), { seed: 19, numRuns: 30 });
});
