"""The stack that each public function takes, behind the constants of pqlab/stack.h."""
