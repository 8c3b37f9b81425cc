package config

var BuiltInTools = builtInTools
