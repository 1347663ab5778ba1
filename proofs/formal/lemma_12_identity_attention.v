(** Lemma 12: an attention layer that changes nothing. Its head writes nothing, so only the skip
    connection remains.

    Stated in statements/minimax/Lemma12.v. *)

From Coq Require Import Reals List Lra.
From Lemmaformer Require Import Model Sums Blocks Attending.
From Lemmaformer Require Export Lemma12.
Import ListNotations.
Open Scope R_scope.

(** W_O = 0 alone is enough. *)
Lemma silent_head n m k V K Q X i j : run_head n m k (Head zero_matrix V K Q) X i j = 0.
Proof. apply product_zero_matrix. Qed.

Lemma run_identity_attention m n X i j : run_attention n (identity_attention m) X i j = X i j.
Proof.
  unfold run_attention. cbn [identity_attention heads Sum_over]. rewrite silent_head. ring.
Qed.

Lemma identity_attention_le m c : 0 <= c -> attention_le (identity_attention m) c.
Proof.
  intros Hc. apply attention_le_heads, Forall_cons, Forall_nil.
  repeat split; now apply zero_matrix_le.
Qed.

Theorem lemma_12_holds : lemma_12.
Proof.
  intros m n. repeat split; [apply run_identity_attention | apply identity_attention_le; lra].
Qed.
