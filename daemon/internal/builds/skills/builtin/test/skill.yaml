apiVersion: skill.ooder.net/v1
kind: Skill
metadata:
  id: codegen:test
  name: Test
  version: 1.0.0
  description: Runs a workspace's tests, with mock=true and no network.
spec:
  capabilities: [test]
  operation: test
  parameters:
    - name: tests
      description: Only these tests, such as SalesTaxTest
      args: ["-Dtest={{tests}}", -Dsurefire.failIfNoSpecifiedTests=false]
