//! anomalies

pub fn run(_: &crate::Context) -> anyhow::Result<Vec<crate::Table>> {
    Ok(Vec::new())
}
