extends: table1-parameters
network: {type_prior: true}
