import { pino, type Logger } from 'pino';

type Line = { level: number; msg: string; cluster?: string; err?: { stack?: string } };

function formatForTerminal(json: string): string {
  const { level, msg, cluster, err } = JSON.parse(json) as Line;
  const prefix = level >= 50 ? 'Error: ' : level >= 40 ? 'Warning: ' : '';
  return `${prefix}${cluster ? `${cluster}: ` : ''}${msg}${err?.stack ? `\n${err.stack}` : ''}\n`;
}

/** Creates a logger that writes plain text to a terminal, and JSON to any other output. */
export function createLog(output: NodeJS.WriteStream): Logger {
  const write = (json: string): boolean =>
    output.write(output.isTTY ? formatForTerminal(json) : json);
  return pino({ base: null, timestamp: pino.stdTimeFunctions.isoTime }, { write });
}
