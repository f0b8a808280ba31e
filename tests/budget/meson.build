method_tests += {'budget': executable('test_budget', 'test_budget.c', dependencies: method_cases)}
