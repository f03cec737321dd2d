import { checkClusters } from './check-clusters';
import type { CheckOptions } from './check-command';
import { exitCodeFor } from './exit-code';
import { formatReport } from './format-report';

/** Returns the exit code. */
export async function check(options: CheckOptions): Promise<number> {
  const report = await checkClusters(options);
  const { stdout } = process;
  const useColour = stdout.isTTY && stdout.hasColors();
  stdout.write(
    options.output === 'json'
      ? `${JSON.stringify(report, null, 2)}\n`
      : formatReport(report, options, { useColour }),
  );

  return exitCodeFor(report, options, { showCluster: options.filename.length === 0 });
}
