package table

const separators = "\t;|,"
