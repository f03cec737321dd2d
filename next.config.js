/** @type {import('next').NextConfig} */
const config = {
  output: 'standalone',
  outputFileTracingRoot: import.meta.dirname,
  poweredByHeader: false,
  agentRules: false,
  // A page's code is loaded when the page is first opened, so that pages that nobody uses take no memory.
  experimental: { preloadEntriesOnStart: false },
  images: { unoptimized: true },
  turbopack: { root: import.meta.dirname },
  // Skip type checking to make the first start faster. `npm test` checks the types.
  typescript: { ignoreBuildErrors: true },
};

export default config;
