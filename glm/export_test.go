package glm

var Seal = seal
