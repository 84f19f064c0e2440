"""Writes the C prototypes."""

from .table import Chapter, Function, Parameter

NOTICE = "/* Generated from bindings/api. */"


def value_type(parameter: Parameter, function: Function) -> str:
    return function.large and parameter.kind.large_type or parameter.kind.c_type


def declaration(parameter: Parameter, function: Function) -> str:
    c_type, name = value_type(parameter, function), parameter.name
    if parameter.kind.family == "quoted":
        base, bracket, rest = c_type.partition("[")
        return f"{base} {name}{bracket}{rest}".replace("* ", "*")
    if parameter.is_array:
        return f"{'const ' if parameter.direction == 'in' else ''}{c_type} {name}[]"
    if parameter.direction == "in":
        return f"{c_type} {name}".replace("* ", "*")
    if parameter.kind.family == "address":
        return f"{c_type.removeprefix('const ')}{name}"
    return f"{c_type} *{name}"


def signature(function: Function, prefix: str) -> str:
    parameters = [declaration(parameter, function) for parameter in function.parameters]
    parameters += ["..."] * function.variadic
    result = function.flags.get("returns", "int")
    return f"{result} {prefix}_{function.name}({', '.join(parameters) or 'void'})"


def for_its_abi(function: Function, lines: list[str]) -> list[str]:
    return ["#ifndef MPI_ABI", *lines, "#endif"] if "mpich" in function.flags else lines


def header(chapters: list[Chapter]) -> str:
    lines = [NOTICE, "#ifndef TERN_PROTOTYPES_H", "#define TERN_PROTOTYPES_H", "",
             "#ifdef __cplusplus", 'extern "C" {', "#endif", "#pragma GCC visibility push(default)"]
    for chapter in chapters:
        lines.append("")
        for function in chapter.functions:
            pair = [f"{signature(function, prefix)};" for prefix in ("MPI", "PMPI")]
            lines += for_its_abi(function, pair)
    lines += ["", "#pragma GCC visibility pop", "#ifdef __cplusplus", "}", "#endif", "", "#endif"]
    return "\n".join(lines) + "\n"
