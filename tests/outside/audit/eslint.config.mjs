import { createRequire } from "node:module";
import { env } from "node:process";

// The linter's packages are under target/, where an import would not find them.
const require = createRequire(`${env.TOOLS}/package.json`);

export default [
  require("@eslint/js").configs.recommended,
  { files: ["src/**"], languageOptions: { globals: require("globals").browser } },
];
