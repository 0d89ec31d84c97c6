from noisyrank.io.layouts.pairs import read_pairs
from noisyrank.io.layouts.roles import Roles


def read_table(table, options):
    return read_pairs(table, Roles.find(table, options), options)
