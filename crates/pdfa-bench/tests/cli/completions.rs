use crate::harness::Folder;

#[test]
fn every_shell_gets_the_options() {
    let folder = Folder::with(&[]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(folder.run(&format!("completions {shell}")).out.contains("max-edges"), "{shell}");
    }
    folder.fails("completions dos", 2, &["bash"]);
}
