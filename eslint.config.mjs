import js from "@eslint/js";
import globals from "globals";

// The page's first scripts are not held to these rules.
const UNCHECKED = [
  ["api", "conversation", "dom", "injections", "lanes", "lattice", "main", "masthead", "place"],
  ["record", "restore", "scale", "search", "segment", "slider", "timeline", "welcome", "widgets", "wording"],
].flat();

export default [
  { ignores: [".*/", "build/", "var/", ...UNCHECKED.map((name) => `service/web/page/${name}.js`)] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: ["service/web/page/"], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ["service/web/page/*.js"], languageOptions: { globals: globals.browser } },
];
