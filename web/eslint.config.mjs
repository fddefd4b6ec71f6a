// Paths are relative to the repository's root, where web/lint runs ESLint.

import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 120],
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names are text.",
        })),
      ],
    },
  },
  { files: ["web/*.js", "web/ui/*.js"], languageOptions: { globals: globals.browser } },
  // The logic is tested without a browser, so it may use only what node has too.
  { files: ["web/logic/*.js"], languageOptions: { globals: globals["shared-node-browser"] } },
  { ignores: ["web/**/*.js"], languageOptions: { globals: globals.node } },
];
