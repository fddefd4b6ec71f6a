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
  { files: ["web/*.js"], languageOptions: { globals: globals.browser } },
  { ignores: ["web/*.js"], languageOptions: { globals: globals.node } },
];
