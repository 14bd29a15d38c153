"""Made-up remarks that show a model what each built-in overlay is about, and what is about nothing."""

# They share no subject with each other or with an overlay, so they show what a model makes of unrelated text.
ORDINARY = (
    "Let me take a look at that file.",
    "Okay, thanks, that sounds good.",
    "Now I will update the code.",
    "Can you change this for me?",
    "Here is what I found.",
    "The button is still the wrong colour.",
    "Read src/main.py",
    "That did not work, try again.",
    "We went for a walk at the weekend.",
    "Done. The function now returns the value.",
)
# A model puts a message nearer to such sentences than to a description's list of words.
EXAMPLES = {
    "O1_structural": (
        "I would keep one shape for this config and nest the optional fields under it.",
        "This logic belongs in the service layer, so the handler stays thin.",
        "The API should take an explicit parameter instead of overloading that field.",
        "Split the module in two and put a small interface between them.",
        "The directory layout groups files by feature, and the naming follows it.",
        "The cleaner design is to keep this state in one store and pass it down.",
    ),
    "O2_security": (
        "The token is not validated, so anyone could impersonate a user.",
        "The keys are encrypted on the client, and the server never sees the plaintext.",
        "Login fails because the credentials are rejected.",
    ),
    "O3_lineage": (
        "That was introduced by an earlier commit and changed again in the last release.",
        "This pull request builds on the previous one, which has to be merged first.",
        "The new version of the library is not compatible with our other dependencies.",
        "We decided this in the previous session; the earlier notes explain where it came from.",
        "The code was copied from the upstream project that we forked.",
    ),
    "O4_mission": (
        "The goal is a tool that people can use without any setup.",
        "I want to add a feature so that users can share their work.",
        "What should we build next, and what matters most for the product?",
        "That is out of scope for this milestone.",
        "The project exists to solve this problem for its users, and that is what sets it apart.",
        "Here are the requirements and the plan, in order of priority.",
    ),
    "O5_operational": (
        "Committed and pushed the branch.",
        "Run this command to install it, then restart the server.",
        "The release workflow deploys to production.",
    ),
    "O6_mathematical": (
        "The rate is the number of successes divided by the total.",
        "The algorithm halves the range at each step until the size fits under the limit.",
        "The score is a weighted average, compared with a threshold.",
        "That comes to about 40 MB, or three times as much per item.",
    ),
    "O7_strategic": (
        "All the tests pass and lint is clean.",
        "I am adding a regression test that reproduces the failure.",
        "The review found two issues to verify.",
    ),
}
