import { readdirSync } from 'node:fs';

/** Every page and route handler that is in the source, as in `/incidents/[id]`. */
export const ROUTES = readdirSync('app', { recursive: true, encoding: 'utf8' })
  .filter((file) => /(^|\/)(page\.tsx|route\.ts)$/.test(file))
  .map((file) => `/${file.replace(/\/?[^/]+$/, '')}`)
  .sort();
