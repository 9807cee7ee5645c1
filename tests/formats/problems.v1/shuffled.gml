graph [
  directed 1
  node [ id 2 ]
  node [ id 0 ]
  node [ id 1 ]
  edge [ source 2 target 0 ]
  edge [ source 2 target 1 ]
]
