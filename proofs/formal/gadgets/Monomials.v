(** A monomial as a list of factors. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums Blocks Attending Sawtooth Tournament.
From Lemmaformer Require Export Lemma09.
Import ListNotations.
Open Scope R_scope.

(** * The list of factors *)

Definition listed_product (x : vec) (l : list nat) : R := fold_right (fun i p => x i * p) 1 l.

Lemma listed_product_app x l l' :
  listed_product x (l ++ l') = listed_product x l * listed_product x l'.
Proof. induction l; simpl; [|rewrite IHl]; ring. Qed.

Lemma listed_product_nth x l :
  listed_product x l = Product_of (length l) (fun t => x (nth t l O)).
Proof.
  induction l as [|i l IH] using rev_ind; [easy|].
  rewrite listed_product_app, app_length, Nat.add_1_r, IH. simpl. rewrite nth_middle, Rmult_1_r.
  f_equal. apply Product_of_ext. intros t Ht. now rewrite app_nth1.
Qed.

(** * The product of any list of variables *)

Section Listed.
  Variables (d : nat) (l : list nat).
  Hypothesis in_range : forall i, In i l -> (i < d)%nat.

  Lemma low_degree m : (length l <= 1)%nat -> let f := monomial_block d l m in
    (forall x, eval f x O = listed_product x l) /\ maps d 1 f /\ depth f = 1%nat /\ block_le f 4.
  Proof.
    destruct l as [|i [|j rest]]; simpl; intros Hl; [| |lia]; repeat split.
    - intros x. unfold eval, run_affine, times. simpl. rewrite Sum_zeros. ring.
    - apply block_le_linear. split; [apply zero_matrix_le | intros i _; apply Rabs_le; simpl]; lra.
    - intros x. rewrite Rmult_1_r. apply (run_select d 1 (fun t => nth t [i] O)).
      apply in_range. now left.
    - apply block_le_linear, select_le. lra.
  Qed.

  Lemma high_degree eps : (2 <= length l)%nat -> 0 < eps <= 1 ->
    exists m, let f := monomial_block d l m in
    (forall x, in_unit_cube d x -> Rabs (eval f x O - listed_product x l) <= eps) /\
    maps d 1 f /\ tournament_size (Nat.log2_up (length l)) eps f /\ block_le f 4.
  Proof.
    intros Hl Heps. destruct (many_factors_multiply _ _ Hl Heps)
      as (m & _ & Herror & [Hmaps Hsize] & Hle).
    exists m. set (listing := select d (length l) (fun t => nth t l O)).
    replace (monomial_block d l m) with (prepend listing (many_factors (length l) m))
      by (destruct l as [|i [|j rest]]; [simpl in Hl; lia .. | easy]).
    split; [|split; [|split]].
    - intros x Hx. rewrite eval_prepend, listed_product_nth.
      rewrite (eval_ext _ _ _ _ (fun t => x (nth t l O)) Hmaps).
      + apply Herror. intros t Ht. now apply Hx, in_range, nth_In.
      + intros t Ht. unfold listing. rewrite run_select; auto using nth_In.
    - now apply (prepend_maps listing).
    - unfold tournament_size. now rewrite width_prepend, depth_prepend.
    - apply (prepend_damped_le _ 1); auto using many_factors_damps. apply select_le. lra.
  Qed.
End Listed.
