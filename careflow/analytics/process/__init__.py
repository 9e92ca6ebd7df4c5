"""Process discovery: the inductive miner, its trees and nets, and how well they describe the pathways."""
