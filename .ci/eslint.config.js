import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, globals: globals["shared-node-browser"] },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
  {
    // Browser tests hand functions to the page.
    files: ["clients/web/**", "clients/renderers/**", "clients/examples/**", "tests/browser/**"],
    languageOptions: { globals: globals.browser },
  },
  {
    ignores: ["clients/web/**"],
    languageOptions: { globals: globals.nodeBuiltin },
  },
];
