(** Inner products and lengths, in the words of Lipschitz.v. *)

From Coq Require Import Reals Lra Lia Psatz.
From Lemmaformer Require Import Model Sums Norms Lipschitz.
From Lemmaformer Require Export Magnitude.
Open Scope R_scope.

(** The vector x/|x|. *)
Definition normalised (m : nat) (x : vec) : vec := fun i => / magnitude m x * x i.

(** * The inner product *)

Lemma dot_ext m x y x' y' : (forall i, (i < m)%nat -> x i = x' i) ->
  (forall i, (i < m)%nat -> y i = y' i) -> dot m x y = dot m x' y'.
Proof. intros Hx Hy. apply Sum_ext. intros. now rewrite Hx, Hy. Qed.

Lemma dot_comm m x y : dot m x y = dot m y x.
Proof. apply Sum_ext. intros. ring. Qed.

Lemma dot_plus_right m u x y : dot m u (fun i => x i + y i) = dot m u x + dot m u y.
Proof. unfold dot. rewrite <- Sum_plus. apply Sum_ext. intros. ring. Qed.

Lemma dot_plus_left m u x y : dot m (fun i => x i + y i) u = dot m x u + dot m y u.
Proof. now rewrite !(dot_comm m _ u), dot_plus_right. Qed.

Lemma dot_minus_right m u x y : dot m u (fun i => x i - y i) = dot m u x - dot m u y.
Proof. unfold dot. rewrite <- Sum_minus. apply Sum_ext. intros. ring. Qed.

Lemma dot_minus_left m u x y : dot m (fun i => x i - y i) u = dot m x u - dot m y u.
Proof. now rewrite !(dot_comm m _ u), dot_minus_right. Qed.

Lemma dot_scale_left m c x y : dot m (fun i => c * x i) y = c * dot m x y.
Proof. unfold dot. rewrite <- Sum_scale. apply Sum_ext. intros. ring. Qed.

Lemma dot_scale_right m c x y : dot m x (fun i => c * y i) = c * dot m x y.
Proof. now rewrite !(dot_comm m x), dot_scale_left. Qed.

Lemma times_minus m A x y i : times m A (fun j => x j - y j) i = times m A x i - times m A y i.
Proof. apply dot_minus_right. Qed.

Lemma adjoint m k W r x : dot m x (times k (transpose W) r) = dot k r (times m W x).
Proof.
  unfold dot, times, transpose.
  rewrite (Sum_ext m _ (fun i => Sum k (fun l => x i * (W l i * r l))))
    by (intros; now rewrite Sum_scale).
  rewrite Sum_swap. apply Sum_ext. intros. rewrite <- Sum_scale. apply Sum_ext. intros. ring.
Qed.

(** * Squared lengths *)

Lemma square_ext m x y : (forall i, (i < m)%nat -> x i = y i) -> square m x = square m y.
Proof. intros. now apply dot_ext. Qed.

Lemma square_nonneg m x : 0 <= square m x.
Proof. apply Sum_nonneg. intros. nra. Qed.

Lemma square_expand m a b x y : square m (fun i => a * x i - b * y i) =
  a * a * square m x - 2 * a * b * dot m x y + b * b * square m y.
Proof. unfold square, dot. induction m; simpl; [|rewrite IHm]; ring. Qed.

Lemma square_scale m c x : square m (fun i => c * x i) = c * c * square m x.
Proof. unfold square. rewrite dot_scale_left, dot_scale_right. ring. Qed.

Lemma square_le_const m x b :
  (forall i, (i < m)%nat -> Rabs (x i) <= b) -> square m x <= INR m * (b * b).
Proof. intros H. apply Sum_le_const. intros i Hi%H. split_Rabs; nra. Qed.

(** * Lengths *)

Lemma magnitude_norm m x : magnitude m x = norm2 m x.
Proof. apply (f_equal sqrt), Sum_ext. intros. ring. Qed.

Lemma magnitude_nonneg m x : 0 <= magnitude m x.
Proof. apply sqrt_pos. Qed.

Lemma magnitude_square m x : magnitude m x * magnitude m x = square m x.
Proof. apply sqrt_sqrt, square_nonneg. Qed.

Lemma magnitude_le m x b : 0 <= b -> square m x <= b * b -> magnitude m x <= b.
Proof. intros Hb H. rewrite <- (sqrt_square b Hb). now apply sqrt_le_1_alt. Qed.

Lemma magnitude_ext m x y : (forall i, (i < m)%nat -> x i = y i) -> magnitude m x = magnitude m y.
Proof. intros. now apply (f_equal sqrt), square_ext. Qed.

Lemma magnitude_zero m x : (forall i, (i < m)%nat -> x i = 0) -> magnitude m x = 0.
Proof. intros H. rewrite <- sqrt_0. apply (f_equal sqrt), Sum_zero. intros i ->%H. ring. Qed.

Lemma magnitude_scale m c x : magnitude m (fun i => c * x i) = Rabs c * magnitude m x.
Proof. rewrite !magnitude_norm. apply norm2_scale. Qed.

Lemma magnitude_plus m x y : magnitude m (fun i => x i + y i) <= magnitude m x + magnitude m y.
Proof. rewrite !magnitude_norm. apply norm2_triangle. Qed.

Lemma entry_le_magnitude m x i : (i < m)%nat -> Rabs (x i) <= magnitude m x.
Proof. rewrite magnitude_norm. apply entry_le_norm2. Qed.

Lemma dot_le m x y : Rabs (dot m x y) <= magnitude m x * magnitude m y.
Proof. rewrite !magnitude_norm. apply cauchy_schwarz. Qed.

Lemma dot_square_le m x y : dot m x y ^ 2 <= square m x * square m y.
Proof.
  rewrite <- pow2_abs, <- !magnitude_square. pose proof (dot_le m x y).
  pose proof (Rabs_pos (dot m x y)). nra.
Qed.

Lemma euclid_self m x : euclid m x x = 0.
Proof. apply magnitude_zero. intros. ring. Qed.

Lemma euclid_comm m x y : euclid m x y = euclid m y x.
Proof. apply (f_equal sqrt), Sum_ext. intros. ring. Qed.

(** * Unit vectors *)

Lemma shadow_short m u x : square m u = 1 -> Rabs (dot m u x) <= magnitude m x.
Proof.
  intros H. pose proof (dot_le m u x) as L. unfold magnitude in *. rewrite H, sqrt_1 in L. lra.
Qed.

Lemma unit_entry m u i : square m u = 1 -> (i < m)%nat -> Rabs (u i) <= 1.
Proof. intros H Hi. rewrite <- sqrt_1, <- H. now apply entry_le_magnitude. Qed.

Lemma normalised_square m x : 0 < magnitude m x -> square m (normalised m x) = 1.
Proof. intros H. unfold normalised. rewrite square_scale, <- magnitude_square. field. lra. Qed.

Lemma normalised_short m x : magnitude m (normalised m x) <= 1.
Proof.
  destruct (magnitude_nonneg m x) as [H | H].
  - apply magnitude_le; [|rewrite normalised_square]; lra.
  - unfold normalised. rewrite magnitude_scale, <- H. lra.
Qed.

Lemma dot_normalised m x y : dot m x y = magnitude m x * dot m (normalised m x) y.
Proof.
  destruct (magnitude_nonneg m x) as [H | H].
  - unfold normalised. rewrite dot_scale_left. field. lra.
  - pose proof (dot_le m x y) as L. rewrite <- H in *. split_Rabs; lra.
Qed.
