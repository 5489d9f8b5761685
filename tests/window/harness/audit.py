"""What is wrong with the screen that is on show: axe-core's findings, and parts that don't fit."""

from .app import SCRATCH

AXE = """
    const done = arguments[0];
    const describe = ({ id, impact, nodes }) =>
        nodes.map((node) => `${id} (${impact}) at ${node.html.slice(0, 160)}: ${node.failureSummary}`);
    // A colour that is still fading would be measured half way.
    document.getAnimations().filter((one) => one instanceof CSSTransition).forEach((one) => one.finish());
    axe.run({ resultTypes: ["violations"], preload: false }).then(
        ({ violations }) => done(violations.flatMap(describe)),
        (error) => done([`axe failed: ${error}`]),
    );
"""
# A control that is cut off at the side, by the window or by a box around it, can't be scrolled to.
CUT_OFF = """
    const above = (box) => (getComputedStyle(box).position === "absolute" ? box.offsetParent : box.parentElement);
    const isCut = (control) => {
        const { left, right, width } = control.getBoundingClientRect();
        if (!width || getComputedStyle(control).visibility === "hidden") return false;
        for (let box = above(control); box; box = above(box)) {
            const { overflowX } = getComputedStyle(box);
            if (overflowX === "auto") return false;
            const edges = box.getBoundingClientRect();
            if (overflowX !== "visible" && (left < edges.left - 1 || right > edges.right + 1)) return true;
        }
    };
    const controls = document.querySelectorAll("button, input, select");
    return [...controls].filter(isCut).map((control) => `cut off: ${control.outerHTML.slice(0, 200)}`);
"""


def faults(app):
    if not app.session.script("return !!window.axe"):
        app.session.script((SCRATCH / "axe.min.js").read_text())
    return app.session.post("execute/async", script=AXE, args=[]) + app.session.script(CUT_OFF)
