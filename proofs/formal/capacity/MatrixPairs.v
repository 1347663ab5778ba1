(** Two computations side by side: how large their matrices are, and how far apart. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums Norms Blocks Softmax.
From Lemmaformer Require Export Closeness.
Import ListNotations.
Open Scope R_scope.

(** * Sizes, and products of numbers from 1 on *)

Lemma from_one_ge_1 k : 1 <= from_one k.
Proof. apply Rmax_l. Qed.

Lemma from_one_ge k : INR k <= from_one k.
Proof. apply Rmax_r. Qed.

Lemma root_ge_1 k : 1 <= root k.
Proof. rewrite <- sqrt_1. apply sqrt_le_1_alt, from_one_ge_1. Qed.

Lemma root_ge k : sqrt (INR k) <= root k.
Proof. apply sqrt_le_1_alt, from_one_ge. Qed.

Lemma root_square k : from_one k = root k * root k.
Proof. symmetry. apply sqrt_sqrt. pose proof (from_one_ge_1 k). lra. Qed.

Lemma product_ge_1 a b : 1 <= a -> 1 <= b -> 1 <= a * b.
Proof. nra. Qed.

Lemma successor_ge_1 k : 1 <= INR (S k).
Proof. apply (le_INR 1). lia. Qed.

(** Proves 1 <= x, for a product of powers of such numbers. *)
Ltac at_least_one :=
  repeat first [ assumption | apply from_one_ge_1 | apply root_ge_1 | apply successor_ge_1
               | apply product_ge_1 | apply pow_R1_Rle | lra ].

(** Proves 0 <= x, for a polynomial with positive coefficients in such numbers. *)
Ltac nonnegative :=
  repeat first [ assumption | apply pos_INR | apply frobenius_nonneg | apply Rmult_le_pos
               | apply Rplus_le_le_0_compat | apply pow_le | lra
               | apply Rle_trans with 1; [lra | solve [at_least_one]] ].

Lemma le_multiple k x y : 0 <= x -> 1 <= k -> y = k * x -> x <= y.
Proof. nra. Qed.

(** Proves x <= y, where y is x times a cofactor [k] of at least 1. *)
Ltac cofactor k := apply (le_multiple k); [nonnegative | at_least_one | try ring].

(** * Lists of weights *)

Lemma alike_refl B l : bounded_by l B -> alike B 0 l l.
Proof.
  induction l as [| w l IH]; intros H; constructor.
  - replace (w - w) with 0 by ring. rewrite Rabs_R0. pose proof (H w (or_introl eq_refl)). lra.
  - apply IH. intros v Hv. apply H. now right.
Qed.

Lemma alike_bounded B gap l l' : alike B gap l l' -> bounded_by l B /\ bounded_by l' B.
Proof. induction 1; [easy |]. split; intros w [<- | Hw]; intuition. Qed.

Lemma Forall2_app_split {A : Type} (P : A -> A -> Prop) l l' rest rest' :
  Forall2 P (l ++ rest) (l' ++ rest') -> length l = length l' ->
  Forall2 P l l' /\ Forall2 P rest rest'.
Proof.
  revert l'. induction l as [| w l IH]; intros [| w' l'] H E; try easy.
  inversion H; subst. destruct (IH l'); auto.
Qed.

Lemma Forall2_map_same {A B : Type} (P : B -> B -> Prop) (f g : A -> B) l :
  Forall2 P (map f l) (map g l) -> forall x, In x l -> P (f x) (g x).
Proof. induction l; intros H x; inversion H; subst; intros []; subst; auto. Qed.

(** * Pairs of matrices *)

(** Two r × c matrices have norms of at most [size], and are at most [gap] apart. *)
Definition pair_le (r c : nat) (A A' : mat) (size gap : R) : Prop :=
  frobenius r c A <= size /\ frobenius r c A' <= size /\ frobenius r c (difference A' A) <= gap.

Section Pairs.
  Context {r c : nat} {A A' : mat} {size gap : R}.
  Hypothesis Pair : pair_le r c A A' size gap.

  Lemma pair_nonneg : 0 <= size /\ 0 <= gap.
  Proof. destruct Pair as (H & _ & K). split; eauto using Rle_trans, frobenius_nonneg. Qed.

  Lemma pair_weaken size' gap' : size <= size' -> gap <= gap' -> pair_le r c A A' size' gap'.
  Proof. unfold pair_le in *. lra. Qed.

  Lemma pair_transpose : pair_le c r (transpose A) (transpose A') size gap.
  Proof.
    unfold pair_le. change (difference (transpose A') _) with (transpose (difference A' A)).
    now rewrite !frobenius_transpose.
  Qed.

  Lemma pair_plus {Z Z' size' gap'} : pair_le r c Z Z' size' gap' ->
    pair_le r c (fun i j => A i j + Z i j) (fun i j => A' i j + Z' i j) (size + size') (gap + gap').
  Proof.
    destruct Pair as (H1 & H2 & H3). intros (K1 & K2 & K3).
    repeat split; (eapply Rle_trans; [| apply Rplus_le_compat]);
      [| apply H1 | apply K1 | | apply H2 | apply K2 | | apply H3 | apply K3];
      apply frobenius_triangle; intros; unfold difference; ring.
  Qed.

  (** A'Z' - AZ = A'(Z' - Z) + (A' - A)Z. *)
  Lemma pair_product {k Z Z' size' gap'} : pair_le c k Z Z' size' gap' ->
    pair_le r k (product c A Z) (product c A' Z') (size * size') (size * gap' + gap * size').
  Proof.
    assert (Product : forall U V u v, frobenius r c U <= u -> frobenius c k V <= v ->
                                      frobenius r k (product c U V) <= u * v).
    { intros. apply (Rle_trans _ _ _ (frobenius_product _ _ _ _ _)).
      apply Rmult_le_compat; auto using frobenius_nonneg. }
    destruct Pair as (H1 & H2 & H3). intros (K1 & K2 & K3). repeat split; auto.
    eapply Rle_trans;
      [| exact (Rplus_le_compat _ _ _ _ (Product _ _ _ _ H2 K3) (Product _ _ _ _ H3 K1))].
    apply frobenius_triangle. intros i j. unfold difference, product.
    rewrite <- Sum_minus, <- Sum_plus. apply Sum_ext. intros. ring.
  Qed.

  (** A ReLU increases no size and no distance. *)
  Lemma pair_relu :
    pair_le r c (fun i j => Rmax (A i j) 0) (fun i j => Rmax (A' i j) 0) size gap.
  Proof.
    destruct Pair as (H1 & H2 & H3).
    repeat split; (eapply Rle_trans; [apply frobenius_mono |]);
      [| apply H1 | | apply H2 | | apply H3];
      intros; unfold difference, Rmax; repeat destruct Rle_dec; split_Rabs; lra.
  Qed.

  (** Lemmas 24 and 27. *)
  Lemma pair_softmax : pair_le r c (softmax r A) (softmax r A') (root c) (gap / 2).
  Proof.
    pose proof (softmax_matrix_half r c A A'). destruct Pair as (_ & _ & Gap).
    repeat split; try apply (Rle_trans _ _ _ (softmax_frobenius_le _ _ _)), root_ge. lra.
  Qed.
End Pairs.

Lemma pair_refl r c A size : frobenius r c A <= size -> pair_le r c A A size 0.
Proof. repeat split; auto. right. apply frobenius_zero. intros. unfold difference. ring. Qed.

Lemma frobenius_le_roots r c A b :
  0 <= b -> mat_le r c A b -> frobenius r c A <= root r * root c * b.
Proof.
  intros Hb H. apply (Rle_trans _ _ _ (frobenius_le_const r c A b Hb H)).
  apply Rmult_le_compat_r, Rmult_le_compat; auto using sqrt_pos, root_ge.
Qed.

Lemma pair_of_entries r c A A' B gap : 0 <= B -> 0 <= gap ->
  (forall i j, (i < r)%nat -> (j < c)%nat ->
     Rabs (A i j) <= B /\ Rabs (A' i j) <= B /\ Rabs (A' i j - A i j) <= gap) ->
  pair_le r c A A' (root r * root c * B) (root r * root c * gap).
Proof.
  intros HB Hgap H. repeat split; apply frobenius_le_roots; auto; intros i j Hi Hj; now apply H.
Qed.

(** Two matrices of weights. *)
Lemma pair_of_weights {r c A A' B gap} : 0 <= B -> 0 <= gap ->
  alike B gap (entries r c A) (entries r c A') ->
  pair_le r c A A' (root r * root c * B) (root r * root c * gap).
Proof.
  intros HB Hgap H. apply pair_of_entries; auto. intros i j Hi Hj.
  apply (Forall2_map_same _ _ _ _ H (i, j)), in_prod; apply in_seq; lia.
Qed.
