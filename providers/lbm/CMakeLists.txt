# Each part is an object library of its own.
quern_domain_part(lbm_operation -Og
  block.cpp
  operations/cases.cpp
  operations/contract.cpp)
quern_domain_part(lbm_reference -O2 reference/plain_block.cpp)
