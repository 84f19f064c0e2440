"""Runs the stages of scripts/test."""
