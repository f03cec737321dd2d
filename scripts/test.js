// npm test [-- STAGE [FILTER…]]
import { ensureBuilt, ensureInstalled, fail, run } from './prepare.js';
import { prepareChromium, prepareLab } from './test-programs.js';

const [only, ...filters] = process.argv.slice(2);
// The lab's Go programs live for a minute, and would spend much of it collecting garbage.
const tool = (script, ...args) =>
  run(process.execPath, [`node_modules/${script}`, ...args, ...filters], { GOGC: '300' });

const STAGES = {
  lint: { run: () => run('npm', ['run', '--silent', 'lint']) },
  types: { run: () => run('npm', ['run', '--silent', 'types']) },
  unit: { run: () => tool('vitest/vitest.mjs', 'run', '--project', 'unit') },
  integration: {
    needs: [prepareLab],
    run: () => tool('vitest/vitest.mjs', 'run', '--project', 'integration'),
  },
  browser: {
    needs: [prepareLab, prepareChromium],
    run: () => tool('@playwright/test/cli.js', 'test'),
  },
  install: {
    // It takes minutes, and downloads every dependency again.
    isOnRequest: true,
    run: () => tool('vitest/vitest.mjs', 'run', '--config', 'tests/install/vitest.config.js'),
  },
};

if (only && !Object.hasOwn(STAGES, only))
  fail(`There is no stage "${only}". Choose from: ${Object.keys(STAGES).join(', ')}.`);
ensureInstalled();

const isCi = process.env.CI === 'true' || process.env.CI === '1';
const outcomes = [];
const isWanted = ([name, stage]) => (only ? name === only : !stage.isOnRequest);
for (const [name, stage] of Object.entries(STAGES).filter(isWanted)) {
  console.log(`\n== ${name}`);
  const obstacles = (await Promise.all((stage.needs ?? []).map((prepare) => prepare()))).filter(
    Boolean,
  );
  if (obstacles.length > 0) {
    outcomes.push({
      name,
      isFailure: isCi,
      text: `SKIPPED${isCi ? ', which fails in CI' : ''}: ${obstacles.join(' ')}`,
    });
    continue;
  }
  if (stage.needs) ensureBuilt();
  const hasPassed = stage.run();
  outcomes.push({ name, isFailure: !hasPassed, text: hasPassed ? 'passed' : 'FAILED' });
}

console.log();
for (const { name, text } of outcomes) console.log(`${name.padEnd(12)} ${text}`);
process.exit(outcomes.some(({ isFailure }) => isFailure) ? 1 : 0);
