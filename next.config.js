/** @type {import('next').NextConfig} */
const config = {
  output: 'standalone',
  outputFileTracingRoot: import.meta.dirname,
  poweredByHeader: false,
  agentRules: false,
  images: { unoptimized: true },
  turbopack: { root: import.meta.dirname },
  // Skip type checking to make the first start faster. `npm test` checks the types.
  typescript: { ignoreBuildErrors: true },
};

export default config;
