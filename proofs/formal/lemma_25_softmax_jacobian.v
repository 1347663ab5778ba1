(** Lemma 25: at the weights y, the Jacobian of the softmax is diag(y) - y y^T.

    Stated in statements/minimax/Lemma25.v. *)

From Coq Require Import Reals Lra Lia.
From Lemmaformer Require Import Model Sums lemma_24_softmax_norm.
From Lemmaformer Require Export Softmax.
Open Scope R_scope.

Theorem lemma_25_holds : lemma_25.
Proof.
  intros d x i j Hi Hj. pose proof (softmax_along_line d x (unit_vector j) i 0 Hi) as H.
  unfold times in H.
  rewrite (Sum_ext d _ (fun k => unit_vector j k * softmax_jacobian (softmax_of d x) i k)) in H.
  - now rewrite Sum_unit_vector in H.
  - intros k _. unfold softmax_jacobian.
    rewrite !(softmax_of_ext d (fun k => x k + 0 * unit_vector j k) x) by (intros; ring). ring.
Qed.
