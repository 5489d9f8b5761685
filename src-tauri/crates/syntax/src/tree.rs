//! The one tree that JavaScript and Python are lowered to. Statements and expressions are both nodes.

/// How deep a tree may be. What lies deeper is left out, and that is said.
pub const MAX_DEPTH: usize = 2000;

pub type Name = Box<str>;

#[derive(Debug, PartialEq)]
pub struct Node {
    /// The node's byte offsets in the text.
    pub start: u32,
    pub end: u32,
    pub kind: Kind,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    /// A string with its escapes undone. Python's bytes are one character each.
    Text(Box<str>),
    Number(f64),
    Boolean(bool),
    /// `null`, `None`, a regular expression, or whatever else has no parts and no use.
    Nothing,
    /// A variable. JavaScript's `this` and `super` are names, and `import.meta` is a member of the name `import`. A name
    /// such as `<12>` is made up, to hold the subject of a `match` or the start of a very long chain.
    Name(Name),
    /// An object and a key. The key of `a.b` is the text `b`.
    Member(Box<[Node; 2]>),
    /// Python's `a[from:to:step]`, in that order. A missing bound is `Nothing`.
    Slice(Box<[Node; 4]>),
    /// A call or a `new`. `import(x)` calls the name `require`, and a tagged template calls its tag with a `Concat`.
    Call(Box<Node>, Box<[Node]>),
    /// Python's named argument. It appears only among a call's arguments.
    Keyword(Name, Box<Node>),
    /// `...a`, `*a` or `**a`, among arguments or in a list, an object or a target.
    Spread(Box<Node>),
    /// A whole chain of `+`, or a template or f-string.
    Concat(Box<[Node]>),
    /// Any other arithmetic or bitwise operator, by its first character, such as `%`, `/` or `^`. `a++` assigns
    /// `a - Nothing`.
    Binary(char, Box<[Node; 2]>),
    /// The value is one of these: `a || b`, `a ?? b`, `a and b`, or the two sides of a conditional.
    Either(Box<[Node]>),
    /// Its parts are evaluated, and its value holds nothing of them: comparisons, `!`, `typeof`, conditions, `throw`.
    Test(Box<[Node]>),
    /// Its parts are evaluated in order, and its value is the last one's: a block, `a, b`, or a conditional's `Test` and
    /// `Either`. It opens no scope. `await a`, `(a)` and `a as T` are just `a`.
    Sequence(Box<[Node]>),
    /// Code that may not run, such as each branch of an `if`, a `case`, a `catch` or a `while` loop's body.
    Maybe(Box<[Node]>),
    /// An array, list, tuple or set, or the expressions in a JSX element.
    List(Box<[Node]>),
    /// An object or dictionary, as keys and values. The key of a `Spread` is `Nothing`, and the value of a
    /// getter is a call of its function.
    Object(Box<[[Node; 2]]>),
    /// A target and its value. A target is a `Name`, a `Member`, or a `List` or `Object` of targets. `a += b` assigns
    /// `Concat`, `with a as b` assigns `a`, and a default in a target is a `Maybe` after the assignment. Its own
    /// value is the one assigned, so `a = b = c` nests. The key in an `Object` of targets may hold calls.
    Assign(Box<[Node; 2]>),
    /// As `Assign`, but its names are new in the function: `var`, `let`, `const`, and a JavaScript function or class
    /// statement. A function statement is moved to the start of its block, after the imports. Python's assignments, `def`
    /// and `class` are `Assign`, and each decorator is then called with the name.
    Declare(Box<[Node; 2]>),
    /// Python's `global` and `nonlocal`.
    Outer(Box<[Name]>),
    /// A target, what it iterates over, and the body. Its value is a list of the body's values, so a comprehension is
    /// one too, and a dictionary's is given to `dict`. JavaScript's `for (k in a)` iterates over a call of `Object.keys`.
    Each(Box<[Node; 3]>),
    Function(Box<Function>),
    Class(Box<Class>),
    /// `return`, `yield`, and the body of an arrow function or lambda that is an expression.
    Return(Box<Node>),
    /// A module as the code names it, such as `node:fs`, `./util`, `os.path` or `..util`.
    ///
    /// `import {a as b} from "m"` and `from m import a as b` bind `b` to `Member(Import(m), a)`. A default import binds
    /// the member `default`, and `import a.b` binds `a` to `Import(a)` after evaluating `Import(a.b)`. An ES export assigns to a
    /// member of the name `exports`.
    Import(Box<str>),
    /// Python's `from m import *`, and JavaScript's `export * from "m"`.
    ImportAll(Box<str>),
}

#[derive(Debug, PartialEq)]
pub struct Function {
    pub name: Option<Name>,
    /// One target for each parameter. A rest parameter is a `Spread`, and one with a default is an `Assign`.
    pub parameters: Box<[Node]>,
    pub body: Box<[Node]>,
}

#[derive(Debug, PartialEq)]
pub struct Class {
    pub name: Option<Name>,
    pub bases: Box<[Node]>,
    /// Each method and field is an `Assign` to its `Name`. Other statements, such as a static block's, stand among them.
    pub body: Box<[Node]>,
}
