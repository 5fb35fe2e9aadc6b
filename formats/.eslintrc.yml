root: true
extends: eslint:recommended
env: { browser: true, es2020: true }
parserOptions: { ecmaVersion: 2020 }
rules:
  # The page's scripts share their globals, which tsc checks.
  no-undef: off
  no-redeclare: [error, { builtinGlobals: false }]
  no-unused-vars: [error, { vars: local }]
  eqeqeq: error
  max-len: [error, 100]
  no-var: error
  prefer-const: [error, { destructuring: all }]
  semi: error
  # Names stay text.
  no-eval: error
  no-implied-eval: error
  no-new-func: error
  no-restricted-properties:
    - error
    - property: innerHTML
    - property: outerHTML
    - property: insertAdjacentHTML
    - { object: document, property: write }
