import { expect, it } from 'vitest';
import { SECOND } from '@/lib/text/time';
import { Watched } from '@/tests/support/watched';

const CONTROLLER = 'image-automation-controller';

/** A cluster in which the controller's clock is ten minutes behind. */
function skewed() {
  const lab = new Watched('2.8', (b) => [
    ...b.flux({ renewed: '10m' }),
    b.automation('web', { ran: '10m' }),
  ]);
  lab.renewsLeases = false;
  const renewFor = (seconds: number) => {
    for (let second = 0; second < seconds; second += 5) {
      lab.pass('5s');
      lab.put(
        lab.build.controller(CONTROLLER, { renewed: '10m' })[1],
        lab.build.controller('image-reflector-controller')[1],
      );
    }
  };
  renewFor(5);
  return { lab, renewFor };
}

it('does not report a slow clock as a dead leader or a stall, once a renewal has revealed the lag', () => {
  const { lab, renewFor } = skewed();
  expect(lab.findings).toEqual([]);
  expect(lab.current.blindSpots.map(({ message }) => message)).toEqual([
    expect.stringContaining(`${CONTROLLER} is 10m behind`),
  ]);
  lab.relist();
  lab.everShown.clear();
  renewFor(180);
  expect([...lab.everShown]).toEqual([]);
});

it('still reports a stall, and a leader that stops', () => {
  const { lab, renewFor } = skewed();
  renewFor(7 * 60);
  expect(lab.findings).toEqual(['critical automation-stalled/hung-run web']);
  lab.pass('2m');
  expect(lab.findings).toContain(`critical controller-down/no-leader ${CONTROLLER}`);
});

it('forgets the lag when the clock is corrected', () => {
  const { lab } = skewed();
  lab.put(lab.build.controller(CONTROLLER)[1], lab.build.automation());
  expect(lab.current.blindSpots).toEqual([]);
});

it('measures the lag from two lists a few seconds apart, as `check` makes them', () => {
  const lab = new Watched('2.8', (b) => [
    ...b.flux({ renewed: '10m' }),
    b.automation('web', { ran: '10m' }),
  ]);
  expect(lab.findings).not.toEqual([]);
  lab.relist('Lease');
  lab.now += 6 * SECOND;
  lab.put(lab.build.controller(CONTROLLER, { renewed: '10m' })[1]);
  lab.relist('Lease');
  expect(lab.findings).toEqual([]);
});
